from softclip._C import softclip as softclip
