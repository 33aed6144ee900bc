assert gap < 1e-6
assert exactly < 1e-8 < nearly < 1e-3
rise = {name: found.height - shapes["0 Pa"].height for name, found in shapes.items()}
assert rise["20 Pa"] > rise["500 Pa"] / 2
