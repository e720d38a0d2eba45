"""Moving a robot through its action: inverse kinematics for the arms, and steering for the legs."""
