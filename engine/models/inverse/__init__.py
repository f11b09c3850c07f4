"""The model that an inverse campaign or a calibration delivers."""
