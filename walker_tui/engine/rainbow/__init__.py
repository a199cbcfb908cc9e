"""Rainbow DQN (Hessel and others, 2018), each of whose parts can be switched off."""
