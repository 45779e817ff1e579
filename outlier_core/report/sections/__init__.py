"""What each section of a run's page shows, worked out and bounded before any template sees it."""
