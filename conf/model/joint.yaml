name: joint
