"""VW and svmlight text. Blocks of whole lines go through a compiled parser, which turns names into slots as it goes."""
