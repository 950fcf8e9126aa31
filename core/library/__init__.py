"""What is stored: sources, documents, passages, vectors and chats."""
