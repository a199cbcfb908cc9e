"""The comparisons behind `walker-tui check`. Tasks and algorithms add their own."""
