# For GPUs: --build-arg BASE=rayproject/ray:2.61.0-gpu --build-arg RUNTIME=onnxruntime-gpu
ARG BASE=rayproject/ray:2.61.0
FROM $BASE
ARG RUNTIME=onnxruntime
RUN pip install --no-cache-dir huggingface_hub "tokenizers<1" $RUNTIME
