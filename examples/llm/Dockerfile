FROM rayproject/ray:2.61.0
RUN pip install --no-cache-dir "ray[llm]==2.61.0"
