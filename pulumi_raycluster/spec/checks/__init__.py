"""Rules that span several fields, and the checks of the formats that a spec passes on."""
