"""The compiled arithmetic of a Transformer.

Rows of a batch never meet: each is scaled, summed and rounded in the same order wherever it stands, and nothing is
padded to a neighbour's length. So a sentence gets the same bits in any batch.
"""
