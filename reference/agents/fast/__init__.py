"""The agents with caches and screens. Property tests hold each equal to its plain form."""
