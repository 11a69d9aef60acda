# A site file. Every key is optional; see docs/site.md.
version: 1
pool: {length: 5.0, width: 2.5, depth: 1.2}
background: [tiles, mosaic]
water:
  preset: pool
  turbidity: 0.4
daylight: {sun: 0.4, sun_elevation_deg: 50}
rov:
  lamps: 0.05
  sensor_latency: 0.15
  autopilot: {pitch_deg: 10, forward_thrust: 6}
cameras:
  front:
    lens: {width: 640, height: 480, fx: 410, fy: 412, cx: 322.4, cy: 236.1, distortion: [-0.21, 0.06, 0, 0]}
objects: [rock, can, drill]
randomize:
  current: [0, 0.05]
