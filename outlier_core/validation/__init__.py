"""What cleaned data must satisfy before it is published."""
