server: https://192.0.2.1:6443
