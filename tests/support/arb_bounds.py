"""The bounds typed in a second time, in flint's ball arithmetic, sharing no code with the package."""

from fractions import Fraction

from flint import arb, ctx, fmpq

ctx.prec = 4000


def ball(value):
    value = Fraction(value)
    return arb(fmpq(value.numerator, value.denominator))


def ceil(value):
    return int(value.ceil().unique_fmpz())


def floor(value):
    return int(value.floor().unique_fmpz())


def chernoff(k, y):
    return k + y + (2 * k * y).sqrt()


def kl_deviation(d, y):
    return arb(0) if d == 1 else y + arb(2).log() if d == 2 else chernoff(d - 1, y)


class Strehl:
    def __init__(self, algorithm, route, factors, gamma, epsilon, delta, draws=None):
        self.key, self.factors = (algorithm, route), factors
        self.k = sum(d > 1 for d, _ in factors) if draws is None else draws
        self.g, self.e, self.delta, self.W = ball(gamma), ball(epsilon), ball(delta), ball(1 / (1 - gamma))
        self.n, self.N = len(factors), sum(count for _, count in factors)

    def beta(self, d, m):
        y = (2 * self.N * m / self.delta).log()
        if self.key[1] == "paper":
            return self.n * self.W * (2 * y + 2 * d * arb(2).log()).sqrt()
        return self.g * self.W * (self.n * kl_deviation(d, y) / 2).sqrt()

    def needed(self, d, m):
        n, g, W, e = self.n, self.g, self.W, self.e
        once, each_count = (2 * self.N / self.delta).log(), (2 * self.N * m / self.delta).log()
        return {
            ("f-rmax", "paper"): 8 * n**2 * g**2 * W**4 * (d * arb(2).log() + once) / e**2,
            ("f-rmax", "tight"): 9 * n * g * W**3 * kl_deviation(d, once) / (2 * e**2),
            ("f-rmax", "support"): 9 * self.k * W**3 * kl_deviation(d, once) / (2 * e**2),
            ("f-ie", "paper"): (8 * W * self.beta(d, m) / e) ** 2,
            ("f-ie", "tight"): 9
            * n
            * (g * W**2 + (g * W**3).sqrt()) ** 2
            * kl_deviation(d, each_count)
            / (8 * e**2),
            ("f-ie0", "tight"): 9 * n * g * W**3 * kl_deviation(d, each_count) / (2 * e**2),
        }[self.key]

    def mistakes(self, m):
        zeta = sum(count * size for (_, count), size in zip(self.factors, m, strict=True))
        W, e, L = self.W, self.e, (2 / self.delta).log()
        if self.key[1] == "paper":
            return ceil(W * (4 * W / e).log()) * floor(8 * W * (zeta + L) / e)
        return floor(3 * W**2 * chernoff(zeta, L) / e)

    def accuracy_holds(self, m, bonus):
        """The proof's last inequality, with the largest bonus that the agent really uses on a known pair."""
        if self.key[1] == "paper":
            return bonus <= self.e / (8 * self.W)
        kappa = self.n * max(
            (kl_deviation(d, (2 * self.N * size / self.delta).log()) / size).upper()
            for (d, _), size in zip(self.factors, m, strict=True)
        )
        return self.W * bonus + (kappa * self.g * self.W**3 / 2).sqrt() <= 2 * self.e / 3


def least_horizon(gamma, tolerance):
    horizon = 1
    while gamma**horizon > tolerance:
        horizon += 1
    return horizon


def pel_mistakes(route, wrong, gamma, epsilon, delta, b_min=None):
    share = epsilon * (1 - gamma)
    H = least_horizon(gamma, share / (12 if route == "tight" else 4))
    v, G, L = ball(share), ball(3 * wrong / delta).log(), ball(3 * H / delta).log()
    if route == "paper":
        return floor(4 * H / v * (ceil(192 * wrong * G / (v * ball(1 - gamma)) ** 2) + wrong + 8 * L / v))
    if route == "tight":
        M, p = ceil(3 * G * wrong / 2 / (2 * v**2 / 9)) + wrong, v / 4
    else:
        M, p = wrong * max(1, ceil(3 * G / 2 / b_min)) + 1, 3 * v / 4
    return H * floor((M + L + (L**2 + 2 * M * L).sqrt()) / p)
