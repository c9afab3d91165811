"""The sdp and sdp-lightning commands."""
