"""The findings and charts that are specific to a published model, in one module for each model."""
