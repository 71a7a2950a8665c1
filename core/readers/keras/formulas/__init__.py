"""Tensor operations by their TensorFlow and Keras names, and the formulas that use them.

Here axes count as in Keras, from the batch. A `Tensor` has an implicit batch axis; a number or an
array has none and is the same for every sample; a tuple is a shape, which may hold `BATCH`.
"""

from core.readers.keras.formulas import elementwise, layout, products, reductions, resizing

__all__ = ["elementwise", "layout", "products", "reductions", "resizing"]
