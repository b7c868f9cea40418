"""Lemmas from the literature that need more than z3 and a derivative, with false statements close to them."""

import pytest

from regretcheck import prove

TRUE = """
x >= a*ln(x); a > 0; x > 0; x >= 2*a*ln(a)
x <= 2*a*ln(a) + 2*b; a > 0; x > 0; x <= a*ln(x) + b
x <= y + ln(1 + y + sqrt(2*y)); x >= 0; x - ln(1+x) <= y
q <= p + sqrt(2*p*c) + 2*c; 0 < p < 1; 0 < q < 1; p*ln(p/q) + (1-p)*ln((1-p)/(1-q)) <= c
q <= p + sqrt(c/2); 0 <= p <= 1; 0 <= q <= 1; kl(p, q) <= c
2*(p-q)^2 <= kl(p, q); 0 <= p <= 1; 0 <= q <= 1
4*ln(2)*p*(1-p) <= entropy(p) <= ln(2); 0 <= p <= 1
ln(1+1/x) < 1/y; x > 0; y >= 0; y^2 == x^2 + x
1 - erf(x) <= exp(-x^2); x >= 0
x/(1+x^2)*exp(-x^2/2) < sqrt(pi/2)*erfc(x/sqrt(2)) < exp(-x^2/2)/x; x > 0
erfc(x) <= 2*exp(-x^2)/(sqrt(pi)*(x + sqrt(x^2 + 4/pi))); x >= 0
atan(x) > pi/2 - 1/x; x > 0
Gamma(x+1)/Gamma(x+1/2) <= sqrt(x+1/2); x >= 0
x^(1-s) < Gamma(x+1)/Gamma(x+s) < (x+1)^(1-s); x > 0; 0 < s < 1
Gamma(x+2) == x*(x+1)*Gamma(x); x > 0
0.8856 <= Gamma(x) <= 1; 1 <= x <= 2
lambertw(x) <= ln(1+x); x >= -exp(-1)
ln(x) - ln(ln(x)) <= lambertw(x) <= ln(x) - ln(ln(x))/2; x >= exp(1)
acos(x) >= sqrt(2*(1-x)); -1 <= x <= 1
asinh(x) <= x <= asin(x); 0 <= x <= 1
"""
FALSE = """
0.66667 <= a/(b^3+4) + b/(c^3+4) + c/(d^3+4) + d/(a^3+4); a > 0; b > 0; c > 0; d > 0; a+b+c+d == 4
x >= a*ln(x); a > 0; x > 0; x >= 1.5*a*ln(a)
q <= p + sqrt(2*p*c) + c/2; 0 < p < 1; 0 < q < 1; kl(p, q) <= c
2.001*(p-q)^2 <= kl(p, q); 0 <= p <= 1; 0 <= q <= 1
erfc(x) <= exp(-1.001*x^2); x >= 0
Gamma(x+1)/Gamma(x+1/2) <= sqrt(x+1/4); x >= 0
Gamma(x) >= 0.8857; 1 <= x <= 2
lambertw(x) >= 0.9*ln(1+x); x >= 0
"""


@pytest.mark.parametrize(
    ("line", "verdict"),
    [(line, verdict) for text, verdict in ((TRUE, "proved"), (FALSE, "refuted")) for line in text.strip().splitlines()],
)
def test_lemma(line, verdict):
    statement, *assume = line.split(";")
    assert prove(statement, assume).verdict == verdict
