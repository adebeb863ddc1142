"""OpenMM: molecular dynamics of a box of argon."""

from itertools import product

import openmm
from digest import print_digest

SIDE, SPACING = 10, 0.38

system = openmm.System()
box = SIDE * SPACING
system.setDefaultPeriodicBoxVectors((box, 0, 0), (0, box, 0), (0, 0, box))
force = openmm.NonbondedForce()
force.setNonbondedMethod(openmm.NonbondedForce.CutoffPeriodic)
positions = [[SPACING * it for it in cell] for cell in product(range(SIDE), repeat=3)]
for _ in positions:
    system.addParticle(39.9)
    force.addParticle(0, 0.34, 0.99)
system.addForce(force)
integrator = openmm.VerletIntegrator(0.002)
context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName("OpenCL"))
context.setPositions(positions)
context.setVelocitiesToTemperature(120, 1)
integrator.step(200)
print_digest(context.getState(getPositions=True).getPositions(asNumpy=True).value_in_unit(openmm.unit.nanometer))
