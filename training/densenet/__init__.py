"""DenseNet121 on dot patterns."""
