-- Search lists now tell static functions apart by their files. Those that are missing are made again.

DELETE FROM search_list;
