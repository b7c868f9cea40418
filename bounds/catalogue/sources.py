"""The texts that several claims cite."""

ZHANG = "T. Zhang, Mathematical Analysis of Machine Learning Algorithms, slides for chapter 15"
GOPALAN = "A. Gopalan, E1 245 (Fall 2014), scribe notes of lecture 10"
