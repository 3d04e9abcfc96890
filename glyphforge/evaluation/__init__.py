"""Scoring a model beside the real target and a control that needs no learning."""
