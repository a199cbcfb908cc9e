"""PPO for envs with many agents, in which each policy learns from its own agents alone."""
