"""Drive a lane change with a controller of your own, at 100 Hz."""

import jounce

sim = jounce.Simulation(
    {"vehicle": "truck-6x6", "ground": {"flat": "asphalt"}, "driver": {"speed": "54 km/h"}}
)
LANE = 3.5  # m to the left
state, hardest = sim.state, 0.0
while sim.time < 12:
    # Steer by where the truck will be 25 m on. The pedals are left to the autopilot.
    miss = LANE - state["vehicle.y"] - 25 * state["vehicle.yaw"]
    state = sim.step(20, steering=0.25 * miss)
    hardest = max(hardest, abs(state["seat.ay"]))

print(f"Moved {state['vehicle.y']:.2f} m to the left, with at most {hardest:.2f} m/s² at the seat")
