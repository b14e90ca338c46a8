"""Ingests documents while processes are killed, frozen and wiped, then checks what is left.

A seed fixes the documents and the order of the faults. Where each lands is up to the scheduler.
"""
