"""The risk model: quality, fairness, calibration, and training on other labels."""
