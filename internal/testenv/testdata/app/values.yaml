greeting: hello
replicas: 1
password: default-password
