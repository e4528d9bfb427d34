"""The demos on screen: their steps side by side, and the sentence that they end on."""
