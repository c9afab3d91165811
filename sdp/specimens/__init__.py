"""Assignment of scans to specimens, so that no split separates them."""
