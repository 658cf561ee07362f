"""Did a change at some venues or machines work? A difference in differences that counts venues."""
