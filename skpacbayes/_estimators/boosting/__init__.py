"""`PBGreedyBoost`: the prior's booster, the pool of voters, and the greedy rounds."""
