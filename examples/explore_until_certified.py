"""Run f-Rmax, doubling m, until the steps so far prove that a policy is within epsilon of optimal."""

import random

import pacmdp

EPSILON, DELTA = 2, "0.1"
model = pacmdp.load("sysadmin:3")
certifier = pacmdp.Certifier(model, delta=DELTA)
generator = random.Random(0)


def world(state, action):
    """Put your own system here. Only this function uses the model's probabilities."""
    law = model.outcomes(state, action)
    (outcome,) = generator.choices(list(law), list(map(float, law.values())))
    return pacmdp.Step(state, action, outcome.reward, outcome.next_state)


state, m = min(model.start), 1
# All the certificates hold at once, so looking after every round costs nothing.
while (certificate := certifier.certificate()).loss > EPSILON:
    m *= 2
    agent = pacmdp.make_agent(model, "f-rmax", m=m, known_rewards=False)
    while agent.learned() < model.structure().N:
        step = world(state, agent.act(state))
        agent.observe(step)
        certifier.observe(step)
        state = step.next_state
    print(f"m = {m}: {certifier.steps:,} steps so far")
print(f"This policy loses at most {float(certificate.loss)} in any state: {certificate.policy}")
