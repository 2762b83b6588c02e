"""Results that a person reviews and passes back."""
