"""The Code view: the places that leave cores idle, their source, and a flame chart."""
