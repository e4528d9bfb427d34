"""The Tune view: a sweep as a curve, and the count to use."""
