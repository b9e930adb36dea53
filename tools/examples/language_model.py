"""Trains a small language model for five steps: language_model.py VOCABULARY_SIZE

A vocabulary size that is not a multiple of 8, such as 50257, misaligns the output layer's GEMMs.
"""

import sys

import torch

WIDTH = 1024
TOKEN_COUNT = 4096

vocabulary_size = int(sys.argv[1])
torch.manual_seed(0)
torch.set_default_device("cuda")
torch.set_default_dtype(torch.bfloat16)

layers: list[torch.nn.Module] = [torch.nn.Embedding(vocabulary_size, WIDTH)]
for _ in range(4):
    layers.append(torch.nn.Linear(WIDTH, 4 * WIDTH, bias=False))
    layers.append(torch.nn.GELU())
    layers.append(torch.nn.Linear(4 * WIDTH, WIDTH, bias=False))
model = torch.nn.Sequential(*layers, torch.nn.Linear(WIDTH, vocabulary_size, bias=False))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
tokens = torch.randint(vocabulary_size, (TOKEN_COUNT + 1,))

for _ in range(5):
    with torch.cuda.nvtx.range("forward"):
        loss = torch.nn.functional.cross_entropy(model(tokens[:-1]), tokens[1:])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
print(f"loss {loss.item():.2f}")
