"""Predicted intelligibility and quality of hearing aids, through pyclarity."""
