"""Expressions that learners are written with. x and y are vectors of 4, A is 3 x 3, and k holds three integers."""

import jax
import jax.numpy as jnp
import jax.scipy as jsp
import optax
from jax import lax, nn

from regretcheck import algorithms as al

NAMES = {"jax": jax, "jnp": jnp, "jsp": jsp, "lax": lax, "nn": nn, "optax": optax, "al": al}
NAMES |= {"la": jnp.linalg, "sp": jsp.special, "nan": jnp.nan, "inf": jnp.inf}

OF_ONE_NUMBER = """
jnp.abs jnp.negative jnp.sign jnp.square jnp.sqrt jnp.cbrt jnp.reciprocal jnp.exp jnp.exp2 jnp.expm1 jnp.log jnp.log2
jnp.log10 jnp.log1p jnp.sin jnp.cos jnp.tan jnp.arctan jnp.sinh jnp.cosh jnp.tanh jnp.arcsinh jnp.arctanh jnp.floor
jnp.ceil jnp.trunc jnp.round jnp.rint jnp.sinc jnp.deg2rad lax.rsqrt lax.round sp.erf sp.erfc sp.expit sp.logit sp.entr
nn.relu nn.relu6 nn.sigmoid nn.softplus nn.log_sigmoid nn.soft_sign nn.silu nn.elu nn.celu nn.selu nn.gelu
nn.leaky_relu nn.hard_tanh nn.hard_sigmoid nn.hard_silu nn.mish nn.squareplus nn.sparse_plus
"""
OF_TWO_NUMBERS = """
jnp.add jnp.subtract jnp.multiply jnp.divide jnp.floor_divide jnp.mod jnp.fmod jnp.power jnp.maximum jnp.minimum
jnp.fmax jnp.fmin jnp.hypot jnp.logaddexp jnp.logaddexp2 jnp.heaviside sp.xlogy sp.xlog1py sp.rel_entr sp.kl_div
optax.losses.hinge_loss optax.losses.huber_loss optax.losses.l2_loss optax.losses.log_cosh
optax.losses.sigmoid_binary_cross_entropy optax.losses.perceptron_loss
"""
OF_A_VECTOR = """
jnp.sum jnp.prod jnp.mean jnp.var jnp.std jnp.max jnp.min jnp.ptp jnp.median jnp.cumsum jnp.cumprod jnp.diff jnp.flip
la.norm nn.softmax nn.log_softmax nn.logsumexp lax.cummax lax.cummin
"""
OF_A_VECTOR_WITH_NAN = """
jnp.isnan jnp.isinf jnp.isfinite jnp.isposinf jnp.isneginf jnp.nan_to_num jnp.nansum jnp.nanprod jnp.nanmax jnp.nanmin
jnp.nanmean jnp.nanvar jnp.nancumsum jnp.nanargmax jnp.nanargmin jnp.nanmedian jnp.sort jnp.argsort jnp.argmax jnp.max
jnp.median jnp.sign jnp.floor jnp.tanh jnp.arctan sp.erf nn.sigmoid nn.relu nn.softplus nn.logsumexp lax.cummax jnp.sqrt
jnp.cbrt jnp.sin jnp.round jnp.count_nonzero nn.softmax
"""
OF_NOTHING = """
jnp.sum jnp.prod jnp.any jnp.all jnp.log2 jnp.log10 jnp.sort jnp.argsort jnp.cumsum jnp.sign jnp.mean la.norm jnp.diag
nn.softplus jnp.count_nonzero
"""
OTHERS = """
x < y; x <= y; x == y; x != y; x >= y; (x > 0) & (y > 0); (x > 0) | (y > 0); (x > 0) ^ (y > 0); ~(x > 0)
jnp.isclose(x, y); jnp.allclose(x, y); jnp.array_equal(x, y); jnp.logical_and(x, y); jnp.logical_not(x)
(x > 0) + (y > 0); (x > 0) * (y > 0); (x > 0).sum(); (x > 0).max(); (x > 0).min(); (x > 0) @ (y > 0); jnp.sort(x > 0)
jnp.cumsum(x > 0); (x > 0) < (y > 0); jnp.maximum(x > 0, y > 0); jnp.argmax(x > 0); (x > 0).mean(); x.astype(bool)
jnp.zeros(4, bool).at[k].set(True); jnp.zeros(4, bool).at[k].max(True)
x.astype(int); (x / y).astype(int); k // 2; k % 3; k // k[::-1]; k % k[::-1]; lax.div(k, k[::-1]); lax.rem(k, k[::-1])
k / 2; abs(k); jnp.sign(k); k**2; k**0; 2.0**k; x[:3] ** k; jnp.clip(k, 0, 2); jnp.round(k, 0); k.mean(); jnp.sqrt(k)
x**0; x**1; x**2; x**3; x**-1; x**-2; x**0.5; x**1.5; x**-0.5; x**2.0; x ** (1 / 3); 0.0**x; 1.0**x; 2**x; (-2.0) ** x
(x / y) ** 0; (x / y) ** 0.0; 1.0 ** (x / y); 2.0 ** (x / y); (x / y) ** 2; abs(x / y) ** 1.5; 0.5 ** (x / y)
jnp.floor(jnp.sqrt(x)); jnp.floor(4.0**x); jnp.round(x, 1); x % inf; jnp.fmod(x, inf); x // 0.5; jnp.modf(x)[0]
jnp.clip(x, -1, 1); jnp.clip(x, 1, -1); jnp.clip(x, y, None); lax.clamp(y, x, 1.0); jnp.clip(x / y, -1, 1)
jnp.where(x > 0, x, y); jnp.where(x > 0, jnp.log(x), 0); jnp.where(y != 0, x / y, 0); al.divide(x, y)
jnp.select([x > 1, x > 0], [x, y], 7); jnp.piecewise(x, [x < 0, x > 0], [-1, jnp.square, 5])
jnp.where(x / y > 0, 1, 2); jnp.nan_to_num(jnp.where(x / y > 0, 1.0, 2.0)); jnp.isnan(jnp.fmax(x / y, 1))
jnp.nan_to_num(jnp.sign(x / y), nan=5); jnp.nan_to_num(x / y, nan=1, posinf=2, neginf=3); jnp.minimum(1, 1 / la.norm(x))
jnp.argmax(x); jnp.argmin(x); jnp.argsort(x); jnp.argsort(x, descending=True); jnp.sort(x, descending=True)
jnp.argmax(A, 0); jnp.argmin(A, 1); jnp.argmax(A); jnp.sort(A, 0); jnp.argsort(A, 1); jnp.quantile(x, 0.25)
jnp.percentile(x, 90); jnp.average(x, weights=abs(y) + 1); x.max(initial=1); x.min(where=y > 0, initial=9)
x.sum(where=y > 0); x.mean(where=y > 0); x.var(ddof=1); nn.softmax(x, where=y > 0); nn.logsumexp(x, b=abs(y))
nn.softmax(jnp.log(abs(x))); nn.logsumexp(jnp.log(abs(x))); nn.one_hot(k, 4); nn.one_hot(jnp.argmax(x), 4)
nn.standardize(x); jnp.cov(x, y); jnp.inner(x, y); jnp.trapezoid(x); jnp.gradient(x)
x[k]; x[k[0]]; x[-1]; x[::-2]; x[1:1]; A[k]; A[:, k]; A[k, k]; A[k[0], 1:]; A[None, ..., 0]; x[jnp.array([0, 9])]
jnp.take(x, k); jnp.take(x, k, fill_value=7.0); jnp.take(x, k, mode="clip"); jnp.take(x, k, mode="wrap")
jnp.take(x, jnp.array([0, 5]), fill_value=-inf); jnp.take(k, k, fill_value=7); jnp.take(k, k) < -99; jnp.take(x > 0, k)
jnp.take(A, k, axis=1, fill_value=0.1); x.at[k].get(mode="fill", fill_value=0); x.at[k].get(mode="drop")
jnp.take_along_axis(A, k[:, None], 1); jnp.take_along_axis(A, k[:, None], 1, fill_value=2)
jnp.choose(k, A, mode="clip")
x.at[k[0]].set(9); x.at[k].add(1); x.at[k].multiply(2); x.at[k].min(0); x.at[k].max(0); x.at[k].subtract(y[:3])
x.at[k].add(1, mode="clip"); x.at[k].add(1, mode="drop"); x.at[k[0]].divide(2); x.at[k[0]].power(2); x.at[1:3].set(0)
A.at[k[0]].set(x[:3]); A.at[:, k[1]].add(1); A.at[k, k].add(1); A.at[jnp.diag_indices(3)].add(1); x.at[1:1].set(0)
lax.dynamic_slice(x, (k[0],), (2,)); lax.dynamic_update_slice(x, y[:2], (k[0],)); lax.dynamic_index_in_dim(A, k[1])
jnp.bincount(abs(k), length=4); jax.ops.segment_sum(x[:3], k, 3); jax.ops.segment_max(x[:3], k, 3)
jnp.nonzero(x, size=3)[0]; jnp.flatnonzero(x > 0, size=2, fill_value=-1); jnp.isin(k, k[:1]); jnp.delete(x, 1)
jnp.roll(x, 1); jnp.roll(x, k[0]); jnp.repeat(x, 2); jnp.tile(x, 2); jnp.pad(x, 1); jnp.pad(x, 2, constant_values=7)
jnp.pad(x, 2, mode="edge"); jnp.pad(x, 2, mode="reflect"); jnp.pad(x, 2, mode="wrap"); lax.pad(x, 5.0, [(-1, 1, 1)])
jnp.append(x, y); jnp.insert(x, 1, 5); jnp.stack([x, y], 1); jnp.concatenate([x[:0], y]); jnp.split(x, [1, 1])[2]
jnp.block([[A, A]]); jsp.linalg.block_diag(A, A); jnp.kron(A, x); jnp.rot90(A); A.ravel("F"); jnp.meshgrid(x, y)[1]
jnp.tril(A, -1); jnp.triu(A); jnp.diag(x, 1); jnp.diag(A, -1); jnp.trace(A); jnp.eye(3, k=1) * A; jnp.vander(x)
jnp.linspace(x[0], y[0], 5); jnp.arange(4) * x; jnp.full_like(x, y[0]); jnp.polyval(x, y); jnp.cross(x[:3], y[:3])
x @ y; A @ A; A @ x[:3]; jnp.outer(x, y); jnp.einsum("ii", A); jnp.einsum("i,ij,j", x[:3], A, y[:3]); jnp.vdot(A, A)
jnp.tensordot(A, A); la.matrix_power(A, 3); la.multi_dot([A, A.T, A]); x[:0] @ y[:0]; A[:, :0] @ A[:0]; A[:0].sum(0)
jnp.outer(x[:0], y).sum(1); A[:0].max(0, initial=-inf); la.det(A[:0, :0]); jnp.diff(x[:1]) @ jnp.diff(y[:1])
la.norm(x, 1); la.norm(x, inf); la.norm(x, -inf); la.norm(x, 0); la.norm(x, 3); la.norm(A)
la.norm(A, 1); la.norm(A, inf)
la.norm(A, axis=1); la.det(A); la.det(A[:2, :2]); la.det(jnp.diag(x) + 1); la.slogdet(A)[0]; la.slogdet(A)[1]
la.solve(A, x[:3]); la.inv(A); jnp.nan_to_num(la.inv(A)); jnp.isfinite(la.solve(A, x[:3])); la.cholesky(A)
la.cholesky(A, upper=True); la.cholesky(A.T @ A + jnp.eye(3)); jnp.nan_to_num(la.cholesky(A)); jnp.isnan(la.cholesky(A))
jnp.isnan(jax.vmap(la.cholesky)(jnp.stack([A, jnp.eye(3)]))); lax.linalg.cholesky(A, symmetrize_input=False)
jsp.linalg.cho_solve(jsp.linalg.cho_factor(A), x[:3]); jsp.linalg.solve(A, x[:3], assume_a="pos"); al.logdet(A)
al.solve(A, x[:3]); jnp.nan_to_num(al.solve(A, x[:3])); jsp.linalg.solve_triangular(A, x[:3]); la.eigvalsh(A)
jsp.linalg.solve_triangular(A, A, lower=True, trans=1, unit_diagonal=True)
la.eigvalsh(A, UPLO="U", symmetrize_input=False)
jnp.nan_to_num(jsp.linalg.solve_triangular(A, x[:3])); sp.gammaln(abs(x) + 1); sp.gammaln(x); jsp.stats.norm.logpdf(x)
jsp.stats.laplace.logpdf(x); jsp.stats.logistic.cdf(x); jsp.stats.bernoulli.pmf(k, 0.25); jsp.stats.expon.pdf(x)
al.Simplex().project(x); al.Ball(1).project(x); al.Box(-1, 1).project(x); al.kl(nn.softmax(x), nn.softmax(y))
optax.projections.projection_l2_ball(x); optax.projections.projection_box(x, -1, 1); optax.losses.cosine_distance(x, y)
optax.losses.softmax_cross_entropy(x, nn.softmax(y)); optax.safe_norm(x, 0.5); optax.tree.norm({"a": x, "b": A})
optax.linear_schedule(1, 0, 4)(abs(k[0])); optax.cosine_decay_schedule(1, 4)(abs(k[0])); optax.safe_increment(k[0])
optax.exponential_decay(1, 2, 0.5, staircase=True)(abs(k[0])); optax.clip_by_global_norm(1).update(x, ())[0]
lax.cond(x[0] > 0, lambda: x, lambda: y); lax.switch(k[0], [jnp.sin, abs, jnp.exp], x); lax.select_n(abs(k) % 3, *A)
jax.vmap(lambda a: lax.cond(a > 0, jnp.log, abs, a))(x); lax.fori_loop(0, 3, lambda i, v: v + y[i], x)
lax.fori_loop(0, 0, lambda i, v: v + 1, x); lax.scan(lambda c, a: (c + a, c), 0.0, x)[1]; lax.map(jnp.max, A)
lax.scan(lambda c, a: (c + a, c), 1.0, x[:0])[0]; lax.associative_scan(jnp.maximum, x); lax.cumsum(x, reverse=True)
jax.checkpoint(jnp.sin)(x); (jax.debug.callback(id, x), x)[1]; jax.jacfwd(nn.softmax)(x); jax.hessian(nn.logsumexp)(x)
jax.jvp(jnp.maximum, (x, y), (y, x))[1]; jax.grad(lambda v: jnp.maximum(jnp.exp(v), 1.5).sum())(x)
jax.grad(lambda v: jnp.minimum(jnp.sqrt(2.0) * v, y).sum())(x); jax.grad(lambda v: jnp.exp(v + y / 8).max())(x)
jax.grad(lambda v: jnp.clip(v, -1, 1).sum())(x); jax.grad(lambda v: lax.stop_gradient(v) @ v)(x)
jax.grad(lambda v: v[k].sum())(x); jax.grad(lambda v: jnp.where(v > 0, jnp.sqrt(v), 0).sum())(x)
jax.grad(lambda v: la.norm(v, 1))(x); jax.grad(lambda v: la.norm(v, inf))(x); jax.grad(lambda M: M.max(0) @ x[:3])(A)
jax.grad(lambda M: la.slogdet(M @ M.T + jnp.eye(3))[1])(A); jax.grad(lambda v: la.solve(A, v[:3]).sum())(x)
la.svdvals(A); la.svdvals(A[:2]); la.norm(A, 2); la.norm(A, "nuc"); la.pinv(A); la.pinv(A[:2]); la.lstsq(A, x[:3])[0]
la.matrix_rank(A); la.cond(A + 9 * jnp.eye(3)); abs(la.svd(A[:2] + jnp.eye(2, 3) / 3, full_matrices=False)[0])
jsp.linalg.lu_solve(jsp.linalg.lu_factor(A), x[:3]); abs(la.qr(A)[1]); jsp.linalg.expm(A); jnp.convolve(x, y)
lax.top_k(x, 2)[0]; lax.top_k(x, 2)[1]; lax.top_k(A, 1)[0]; jnp.partition(x, 1)[1]; jnp.lexsort((x, y))
jnp.searchsorted(jnp.sort(x), y); jnp.searchsorted(jnp.sort(x), y, side="right"); jnp.digitize(y, jnp.arange(3.0))
jnp.interp(x, jnp.arange(4.0), y); lax.cumlogsumexp(x); jnp.arcsin(x / 4); jnp.arccos(x / 4); jnp.arccosh(x)
jnp.arctan2(x, y); jnp.copysign(x, y); sp.ndtr(x); sp.log_ndtr(x); jsp.stats.norm.cdf(x); jsp.stats.norm.sf(x, 1, 2)
sp.gamma(abs(x) + 1); sp.factorial(abs(k)); sp.betaln(abs(x) + 1, abs(y) + 1); sp.digamma(abs(x) + 1); sp.erfinv(x / 9)
lax.while_loop(lambda v: v.sum() < 5, lambda v: v + 1, x); lax.fori_loop(0, k[0], lambda i, v: v + i, x)
lax.while_loop(lambda s: (s[0] < 3) & (s[1] < 2), lambda s: (s[0] + 1, s[1] + 0.75), (0, x[0]))[1]
jax.vmap(lambda a: lax.while_loop(lambda v: v < 5, lambda v: v + 2, a))(x); jax.grad(lambda v: jnp.sort(v) @ y)(x)
k.astype(jnp.uint8) * 100; k.astype(jnp.uint8).astype(jnp.int8); (50 * x).astype(jnp.uint8); -k.astype(jnp.uint16)
jax.grad(lambda v: jnp.diag(v).sum())(x); jax.grad(lambda M: al.logdet(M @ M.T + jnp.eye(3)))(A)
jax.grad(lambda M: al.solve(M @ M.T + jnp.eye(3), x[:3]).sum())(A); jax.vmap(al.solve, (None, 0))(A @ A.T + 1, A)
"""

_ONE, _TWO, _VECTOR = OF_ONE_NUMBER.split(), OF_TWO_NUMBERS.split(), OF_A_VECTOR.split()
EXPRESSIONS = [
    *(f"{f}(x)" for f in _ONE + _VECTOR),
    *(f"{f}(x, y)" for f in _TWO),
    *(f"jax.grad(lambda v: {f}(v).sum())(x)" for f in _ONE + _VECTOR),
    *(f"jax.grad(lambda v: {f}(v, y).sum())(x)" for f in _TWO),
    # x / y has NaNs and infinities. Asking for the NaNs afterwards shows whether we have them where JAX does.
    *(f"{f}(x / y)" for f in OF_A_VECTOR_WITH_NAN.split()),
    *(f"jnp.isnan({f}(x / y))" for f in OF_A_VECTOR_WITH_NAN.split()),
    *(f"{f}(x[:0])" for f in OF_NOTHING.split()),
    *(text.strip() for line in OTHERS.strip().splitlines() for text in line.split(";")),
]
