"""LiteRT.js (WebAssembly) in a local headless Chromium."""
