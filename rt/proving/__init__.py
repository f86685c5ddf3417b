"""Prove a rig's drivers against faults, on emulators and a simulated clock."""
