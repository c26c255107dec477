"""Statistical routines on arrays. This package imports no other part of tossup."""
