name: coherence
