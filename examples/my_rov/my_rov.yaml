# A six-thruster ROV, laid out as a standard BlueROV2. docs/vehicles.md lists every key.
version: 1
mesh: hull.obj
units: mm
mass: 11.0
center_of_mass: [0, 0, 0.12]  # Positions are in metres, from the mesh's own origin.
thrusters:                    # T200s, unless told otherwise.
  - {position: [0.15, -0.1, 0.1], direction: [1, 1, 0]}
  - {position: [0.15, 0.1, 0.1], direction: [1, -1, 0]}
  - {position: [-0.15, -0.1, 0.1], direction: [-1, 1, 0]}
  - {position: [-0.15, 0.1, 0.1], direction: [-1, -1, 0]}
  - {position: [0, -0.11, 0.2], direction: [0, 0, 1]}
  - {position: [0, 0.11, 0.2], direction: [0, 0, 1]}
