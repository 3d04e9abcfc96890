"""The gradient penalty, without a double backward."""
