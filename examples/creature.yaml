# From the project's folder: walker-tui train --config examples/creature.yaml
env: Walker2d-v5
env_kwargs:
  xml_file: examples/creature.xml
  healthy_z_range: [0.3, 1.2]  # an episode ends when the chest leaves these heights
  ctrl_cost_weight: 0.05
steps: 10M
