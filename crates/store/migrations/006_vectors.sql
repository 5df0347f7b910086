-- Each indexed record with a digest of its text. Vectors are kept outside the store, under that digest.
CREATE TABLE search_documents (
  document {integer} PRIMARY KEY,
  digest {integer} NOT NULL
);
