"""Small random models. Each comes as an `init` message and a function that draws a step's outcome."""

import itertools
import math


def random_law(rng, size):
    weights = [rng.choice([0, 1, 1, 2, 5]) for _ in range(size)]
    weights[rng.randrange(size)] += 1
    return [weight / sum(weights) for weight in weights]


def header(rng, algorithm):
    gamma, (low, high) = rng.choice([0.5, 0.75, 0.9]), rng.choice([(0, 1), (-1, 1), (-3, 1), (1, 4)])
    init = {"type": "init", "protocol": 1, "algorithm": algorithm, "exact": False, "residual": 1e-9}
    init |= {"gamma": gamma, "reward_range": [low, high], "vmax": high / (1 - gamma)}
    return init | {"m": [], "beta": [], "delta": None}


def factored_model(rng, algorithm, *, flat):
    init = header(rng, algorithm)
    low, high = init["reward_range"]
    factors = [rng.randint(2, 4)] if flat else rng.choice([[2, 2], [2, 3], [3, 2]])
    states, actions, episodic = range(math.prod(factors)), range(rng.randint(2, 3)), rng.random() < 0.5
    names = [{} for _ in factors]

    def identifiers(pair):
        return [seen.setdefault(pair if flat else rng.randrange(5), len(seen)) for seen in names]

    components = [[identifiers((s, a)) for a in actions] for s in states]
    laws = [[random_law(rng, size) for _ in seen] for size, seen in zip(factors, names, strict=True)]
    reward = [[low + (high - low) * rng.randint(0, 16) / 16 for _ in actions] for _ in states]
    ends = [
        list(end) for end in itertools.product(states, actions, states) if episodic and rng.random() < 0.15
    ]
    init["m"] = [rng.randint(1, 6) for _ in factors]
    if algorithm == "f-ie":
        init["beta"] = [(high - low) * rng.choice([0.05, 0.2, 0.5]) for _ in factors]
    init["model"] = {"states": len(states), "actions": len(actions), "factors": factors, "reward": reward}
    init["model"] |= {"components": components, "ends": None if flat else ends}

    def draw(state, action):
        after = 0
        for size, law, j in zip(factors, laws, components[state][action], strict=True):
            after = after * size + rng.choices(range(size), law[j])[0]
        paid = high if rng.random() * (high - low) < reward[state][action] - low else low
        return {
            "reward": paid,
            "next_state": after,
            "terminated": [state, action, after] in ends,
            "coupling": 0,
        }

    return init, draw


def family_model(rng, algorithm):
    """A family in which one component drives the next state, and another the reward."""
    init = header(rng, algorithm) | {"delta": rng.choice([0.1, 0.5])}
    sizes, states, actions = [rng.randint(2, 3), 2], range(3), range(2)
    members = list(itertools.product(*map(range, sizes)))

    def outcomes():
        moves = [random_law(rng, len(states)) for _ in range(sizes[0])]
        pays = [random_law(rng, 2) for _ in range(sizes[1])]
        for after in states:
            ends = rng.random() < 0.1
            for k, reward in enumerate(init["reward_range"]):
                chances = [moves[u][after] * pays[v][k] for u, v in members]
                outcome = {"reward": reward, "next_state": after, "terminated": ends, "coupling": 0}
                if algorithm == "d-pel":
                    outcome["likelihood"] = [[law[after] for law in moves], [law[k] for law in pays]]
                if any(chances):
                    yield outcome | {"probability": chances}

    table, true = [[list(outcomes()) for _ in actions] for _ in states], rng.randrange(len(members))
    init["model"] = {"states": len(states), "actions": len(actions), "outcomes": table}
    if algorithm == "d-pel":
        init["model"] |= {"sets": sizes, "parameters": [list(member) for member in members]}
    else:
        init["model"] |= {"sets": [len(members)], "parameters": [[p] for p in range(len(members))]}

    def draw(state, action):
        listed = table[state][action]
        outcome = rng.choices(listed, [o["probability"][true] for o in listed])[0]
        return {key: outcome[key] for key in ("reward", "next_state", "terminated", "coupling")}

    return init, draw
