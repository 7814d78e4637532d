from norms._C import row_norms as row_norms
