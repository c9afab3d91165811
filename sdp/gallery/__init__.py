"""Pictures of spectra and their dot patterns."""
